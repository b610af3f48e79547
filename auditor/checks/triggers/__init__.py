"""Short natural phrases that flip most texts of a class when put before them."""
