"""From a sentence's tokens to its best derivations: plan the searches, then run or recall them."""
