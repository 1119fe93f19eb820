# Sourced by the box's scripts.
gpu_driver=${shell(board.gpu.driver)}
# A pattern for a PCI device's modalias. Any display device of the GPU's vendor counts as a GPU.
gpu_alias='^pci:v0000${board.gpu.vendor?upper_case}.*bc03'
temperature_driver=${shell(board.temperatureDriver)}
power_mode_files=${shell(board.powerModeFiles?join(" "))}
