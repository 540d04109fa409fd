"""YAML locale files."""

from collections.abc import Iterator
from functools import cache, partial

from tiaoxu.formats.editing.units import Edit, Entry, FormatError, Found, string_at
from tiaoxu.text.language_codes import is_chinese, is_english
from tiaoxu.text.markup.keys import ROOT, Key
from tiaoxu.text.markup.yaml import YamlError, read_nodes, spell_scalar


def parse_yaml(text: str) -> Iterator[Found]:
    """Every scalar that is not a key."""
    try:
        nodes = list(read_nodes(text))
    except YamlError as error:
        raise FormatError(f"it is not valid YAML: {error}") from error
    # Rails files have their language as their only top key. Left as it is, the English would be
    # loaded over the Chinese.
    top = [node for node in nodes if node.key.parent == ROOT]
    language = str(top[0].key) if len(top) == 1 and not top[0].text else ""
    if is_chinese(language):
        yield Edit(top[0].start, top[0].key_end, "en")

    @cache
    def under_english(key: Key) -> Key:
        if key.parent is None or key.parent == ROOT:
            return ROOT.child("en")
        return under_english(key.parent).child(key.name)

    has_language = is_chinese(language) or is_english(language)
    for node in nodes:
        key = under_english(node.key) if has_language else node.key
        yield Entry(key, node.start, node.end, node.text, comma="," * node.in_flow)
        if node.text:
            spell = partial(spell_scalar, text, node)
            yield from string_at(key, node.value_start, node.end, node.text, spell)
