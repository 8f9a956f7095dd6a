def apply(seed):
    return seed * seed
