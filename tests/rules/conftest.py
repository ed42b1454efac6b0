import sys
from pathlib import Path

# As a package, this folder would have the name of the rule files' folder at the top.
sys.path.insert(0, str(Path(__file__).parent))
