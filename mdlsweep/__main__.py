from mdlsweep.workflow.process import own_process


def main() -> None:
    own_process()
    from mdlsweep import cli

    cli.main()


if __name__ == "__main__":
    main()
