"""Tells PyInstaller, through an entry point, where flyvec's hook is."""


def hook_folders() -> list[str]:
    return list(__path__)
