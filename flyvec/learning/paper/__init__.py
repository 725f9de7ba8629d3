"""The rule of the FlyVec paper (Liang et al., ICLR 2021)."""
