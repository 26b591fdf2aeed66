package hosts

// MostWorkers bounds the workers of a run, in all its processes. Each should have a few of the 4,096 bins of keys. Each also reports
// its progress to all, so that a round of coordination takes messages in the square of their number.
const MostWorkers = 1024
