"""Raw text to tokens with source offsets, and tokens back to English text."""
