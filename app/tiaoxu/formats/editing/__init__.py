"""What the formats share. A file is never written anew: its text is edited by offset."""
