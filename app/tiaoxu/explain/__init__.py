"""From a derivation to what users are shown of it."""
