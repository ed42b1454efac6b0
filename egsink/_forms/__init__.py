"""The shapes of control flow that a dialect file can declare, and where each has its parts.

A form reads an op of its shape and builds one. It knows no op by name.
"""

from egsink._forms.branch import TRUE, Arms, Branch, Switch
from egsink._forms.counted import CountedLoop
from egsink._forms.jump import Jump
from egsink._forms.parts import SEGMENTS, Channel, body, end_of, signed
from egsink._forms.plain import PlainRegion
from egsink._forms.while_loop import WhileLoop

RegionForm = Branch | Switch | CountedLoop | WhileLoop | PlainRegion
Form = RegionForm | Jump

__all__ = [
    "SEGMENTS",
    "TRUE",
    "Arms",
    "Branch",
    "Channel",
    "CountedLoop",
    "Form",
    "Jump",
    "PlainRegion",
    "RegionForm",
    "Switch",
    "WhileLoop",
    "body",
    "end_of",
    "signed",
]
