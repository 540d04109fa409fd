"""The translation network in torch. `network/transformer.py` runs the same one without it.

It is a Transformer with RMS normalisation before each block, squared ReLUs, and no gains or biases
inside. Besides the next piece, the decoder says of the piece that it has just read which source
piece that translates, and whether its word takes a capital.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from tiaoxu.network.pieces import NOT_CARRIED, WIDTH
from tiaoxu.network.rotary import TURNS
from tiaoxu.network.shape import EPSILON, HEAD, Shape
from tiaoxu.training.network import shortcuts
from tiaoxu.training.network.batches import UNLABELLED, Batch

_SMOOTHING = 0.1
_LINK_LOSS = 0.15
_CAPITAL_LOSS = 0.1


class Memory(NamedTuple):
    """The keys and values that a block attends to, as [row, column, dimension]."""

    keys: Tensor
    values: Tensor


def normalised(states: Tensor) -> Tensor:
    """Each vector at a root mean square of one."""
    return functional.rms_norm(states, states.shape[-1:], eps=EPSILON)


class _QuickLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if not shortcuts.apply_to(self, inputs):
            return super().forward(inputs)
        outputs: Tensor = shortcuts.Linear.apply(inputs.flatten(0, 1), self.weight)
        return outputs.view(*inputs.shape[:2], -1)


def _linear(
    inputs: int, outputs: int, scale: float = 1.0, kind: type[nn.Linear] = _QuickLinear
) -> nn.Linear:
    layer = kind(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=scale * inputs**-0.5)
    return layer


def _heads(states: Tensor) -> Tensor:
    return torch.unflatten(states, -1, (-1, HEAD)).transpose(1, 2)


def _positions(size: int) -> nn.Buffer:
    """Waves. They are not trained, since they would grow until they hid the pieces' vectors."""
    angles = torch.arange(WIDTH)[:, None] * 1000 ** -torch.linspace(0, 1, size // 2)
    return nn.Buffer(torch.cat([angles.sin(), angles.cos()], dim=1) * size**-0.5)


class Attention(nn.Module):
    """Multi-head attention. Between two languages, every position is given as zero."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        size = shape.size
        self.query = _linear(size, size)
        self.key = _linear(size, size)
        self.value = _linear(size, size)
        self.output = _linear(size, size, scale=0)
        self.rotary = shape.rotary
        self.turns = nn.Buffer(torch.tensor(TURNS), persistent=False)

    def _turned(self, vectors: Tensor, positions: Tensor) -> Tensor:
        if not self.rotary:
            return vectors
        if shortcuts.apply_to(self, vectors):
            turned: Tensor = shortcuts.Turn.apply(vectors.flatten(0, 1), positions.flatten())
            return turned.view(vectors.shape)
        across, up = normalised(torch.unflatten(vectors, -1, (-1, HEAD))).chunk(2, dim=-1)
        cosines, sines = self.turns[positions, None].chunk(2, dim=-1)
        turned = torch.cat([across * cosines - up * sines, across * sines + up * cosines], dim=-1)
        return turned.flatten(2).to(vectors.dtype)

    def remember(self, states: Tensor, positions: Tensor) -> Memory:
        """What there is to attend to in some states."""
        return Memory(self._turned(self.key(states), positions), self.value(states))

    def forward(
        self, states: Tensor, positions: Tensor, memory: Memory, visible: Tensor | None
    ) -> Tensor:
        inputs = self._turned(self.query(states), positions), *memory
        if shortcuts.apply_to(self, states):
            mixed = shortcuts.Attention.apply(*inputs, visible)
        else:
            queries, keys, values = map(_heads, inputs)
            mixed = functional.scaled_dot_product_attention(queries, keys, values, visible)
            mixed = mixed.transpose(1, 2).flatten(2)
        output: Tensor = self.output(mixed)
        return output


class Layer(nn.Module):
    """Self-attention; in the decoder, attention to the source; and a feed-forward block."""

    def __init__(self, shape: Shape, dropout: float, decodes: bool) -> None:
        super().__init__()
        self.own = Attention(shape)
        self.cross = Attention(shape) if decodes else None
        self.widen = _linear(shape.size, shape.inner)
        self.narrow = _linear(shape.inner, shape.size, scale=0)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        states: Tensor,
        positions: Tensor,
        visible: Tensor | None,
        source: Memory | None = None,
        source_visible: Tensor | None = None,
        past: Memory | None = None,
    ) -> Tensor:
        """To decode one step, give the `past`, whose last column is then filled in."""
        inputs = normalised(states)
        memory = self.own.remember(inputs, positions)
        if past is not None:
            past.keys[:, -1:], past.values[:, -1:] = memory
            memory = past
        states = states + self.dropout(self.own(inputs, positions, memory, visible))
        if self.cross is not None:
            read = self.cross(normalised(states), 0 * positions, source, source_visible)
            states = states + self.dropout(read)
        inner = self.widen(normalised(states)).relu()
        return torch.add(states, self.dropout(self.narrow(inner * inner)))


class Scorer(nn.Module):
    """Predicts the next piece."""

    def __init__(self, pieces: int, size: int) -> None:
        super().__init__()
        # These are also the decoder's inputs.
        self.vectors = nn.Parameter(torch.randn(pieces, size) * size**-0.5)
        self.biases = nn.Parameter(torch.zeros(pieces))
        # With equal signs a state would predict the piece just read, until the layers drowned it.
        self.gains = nn.Parameter((-1.0) ** torch.arange(size))

    def logits(self, states: Tensor) -> Tensor:
        """One for each piece."""
        return functional.linear(states * self.gains, self.vectors, self.biases)

    def forward(self, states: Tensor, outputs: Tensor) -> Tensor:
        smoothing = _SMOOTHING if self.training else 0.0
        if not shortcuts.apply_to(self, states):
            return _entropy(self.logits(states), outputs, smoothing)
        gained = states.flatten(0, 1) * self.gains
        loss: Tensor = shortcuts.Entropy.apply(
            gained, self.vectors, self.biases, outputs.flatten(), smoothing
        )
        return loss


def _entropy(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    return functional.cross_entropy(
        logits.flatten(0, 1).float(),
        labels.flatten(),
        ignore_index=UNLABELLED,
        reduction="sum",
        label_smoothing=smoothing,
    )


def same_owner(queries: Tensor, keys: Tensor) -> Tensor:
    """Which keys each query may attend to, as [row, 1, query, key]."""
    return queries[:, None, :, None] == keys[:, None, None, :]


class Transformer(nn.Module):
    """Called with a `Batch`'s fields, it gives the mean loss of a piece."""

    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        size = shape.size
        self.shape = shape
        self.source_vectors = nn.Parameter(torch.randn(shape.source_pieces, size) * size**-0.5)
        self.source_positions = _positions(size)
        self.positions = _positions(size)
        self.encoder = nn.ModuleList(Layer(shape, dropout, False) for _ in range(shape.encoders))
        self.decoder = nn.ModuleList(Layer(shape, dropout, True) for _ in range(shape.decoders))
        self.scorer = Scorer(shape.target_pieces, size)
        self.link_query = _linear(size, HEAD)
        self.link_key = _linear(size, HEAD)
        self.capital = _linear(size, 2, scale=0, kind=nn.Linear)

    def drop_out(self, active: bool) -> None:
        """Switch dropout on or off, while training."""
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.train(active)

    def encode(self, batch: Batch) -> Tensor:
        """The source's final states."""
        embed = functional.embedding
        carried = (batch.carriers != NOT_CARRIED)[..., None]
        states = embed(batch.source, self.source_vectors)
        states = states + embed(batch.source_positions, self.source_positions)
        states = states + carried * embed(batch.carriers, self.scorer.vectors)
        states = states * self.shape.size**0.5
        visible = same_owner(batch.source_owners, batch.source_owners)
        for layer in self.encoder:
            states = layer(states, batch.source_positions, visible)
        return normalised(states)

    def remember(self, source: Tensor) -> list[Memory]:
        """What each of the decoder's layers attends to in the source's states."""
        zeros = source.new_zeros(source.shape[:2], dtype=torch.long)
        return [cast(Attention, layer.cross).remember(source, zeros) for layer in self.decoder]

    def embed(self, inputs: Tensor, positions: Tensor) -> Tensor:
        """The decoder's first states."""
        states = functional.embedding(inputs, self.scorer.vectors)
        scale: float = self.shape.size**0.5
        return (states + functional.embedding(positions, self.positions)) * scale

    def decode(self, batch: Batch, source: Tensor) -> Tensor:
        """The decoder's final states, given all of its inputs at once."""
        states = self.embed(batch.inputs, batch.positions)
        visible = same_owner(batch.owners, batch.owners).tril()
        source_visible = same_owner(batch.owners, batch.source_owners)
        for layer, memory in zip(self.decoder, self.remember(source), strict=True):
            states = layer(states, batch.positions, visible, memory, source_visible)
        return normalised(states)

    def link_logits(self, batch: Batch, source: Tensor, states: Tensor) -> Tensor:
        """[row, column, source column]"""
        logits: Tensor = self.link_query(states) @ self.link_key(source).mT * HEAD**-0.5
        return logits.masked_fill(~same_owner(batch.owners, batch.source_owners)[:, 0], -1e4)

    def forward(self, fields: Tensor) -> Tensor:
        batch = Batch(*fields.long())
        source = self.encode(batch)
        states = self.decode(batch, source)
        loss: Tensor = self.scorer(states, batch.outputs)
        loss = loss + _LINK_LOSS * _entropy(self.link_logits(batch, source, states), batch.links)
        loss = loss + _CAPITAL_LOSS * _entropy(self.capital(states), batch.capitals)
        return loss / torch.count_nonzero(batch.outputs != UNLABELLED)
