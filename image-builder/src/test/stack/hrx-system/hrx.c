int hrx_version(void) { return 1; }
