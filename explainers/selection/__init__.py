"""Feature selection: BinMask, greedy removal, retraining and ranking."""
