"""The experiments that measure each regulariser. All but `verdicts` see validation alone."""
