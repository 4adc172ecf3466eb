"""Jobs to runs: processes, time-outs and the results folder."""
