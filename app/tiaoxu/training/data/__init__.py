"""From users' files to a numbered, aligned and parsed corpus."""
