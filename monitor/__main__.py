"""The entry point. Its imports take long enough for a Ctrl+C to land in them."""


def main() -> int:
    try:
        from .cli.main import main as run
    except KeyboardInterrupt:
        return 130
    return run()


if __name__ == "__main__":
    raise SystemExit(main())
