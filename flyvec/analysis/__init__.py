"""What text says about a word: its senses, its nearest uses, and how its meaning has changed."""
