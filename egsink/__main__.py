import sys

from egsink._cli.main import main

if __name__ == "__main__":
    sys.exit(main())
