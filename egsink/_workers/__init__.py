"""Work in other processes: to use more cores, and to survive what cannot be interrupted."""
