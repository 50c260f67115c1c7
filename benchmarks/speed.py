"""Time every method and every command beside its peer. Run it on a machine that is doing nothing else.

python benchmarks/speed.py DATA_FOLDER
"""

import argparse
import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", help="the folder that holds papers/, dev/ and large/")
    data = parser.parse_args().data
    for name in ("default_speed", "published_speed", "command_speed"):
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), data], check=True)
