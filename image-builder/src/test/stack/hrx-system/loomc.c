int loomc_ready(void) { return 1; }
