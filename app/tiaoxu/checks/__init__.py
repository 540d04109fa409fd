"""The check of a finished clause: from its words alone, does it still say what the Chinese said?"""
