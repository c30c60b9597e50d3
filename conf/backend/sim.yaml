# The same searcher and scheduler against a virtual clock, in one process.
name: sim
threads: 1
thinking: 0.0         # seconds charged for each suggestion, or `measured`
turnaround_s: 0.002   # a result's trip to the driver and back; not charged on tables
