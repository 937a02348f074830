"""MAPPO and QMIX. Importing any module here loads PyTorch."""
