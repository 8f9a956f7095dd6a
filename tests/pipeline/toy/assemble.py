def derive(stored, settings):
    return stored
