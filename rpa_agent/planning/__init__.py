"""What a task asks of a site map: which form it means, and which moves are allowed."""
