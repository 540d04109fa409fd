"""`quality: best`: the network proposes translations, which compete with the rules' own."""
