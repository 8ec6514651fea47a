"""Redraws the README's figures: python docs/draw.py"""

from pathlib import Path

import misreport

IMAGES = Path(__file__).with_name("images")

if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    loans = misreport.figures(misreport.compare("loan-scoring"))
    loans["arms"].savefig(IMAGES / "loan-scoring.png", dpi=110)
    strike = misreport.figures(misreport.sweep("ratio-by-mu"))
    strike["curves"].savefig(IMAGES / "ratio-by-mu.png", dpi=110)
