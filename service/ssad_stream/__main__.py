import sys

from ssad_stream.cli.main import main

sys.exit(main())
