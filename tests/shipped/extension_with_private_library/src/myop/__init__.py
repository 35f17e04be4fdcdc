from . import _core


def main():
    print(_core.text)
