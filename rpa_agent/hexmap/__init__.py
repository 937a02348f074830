"""A site map as a honeycomb: levels of detail, the Gosper layout, the environment, the picture."""
