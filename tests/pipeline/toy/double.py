def apply(seed):
    return 2 * seed
