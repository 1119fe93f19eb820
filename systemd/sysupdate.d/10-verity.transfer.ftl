<#assign part = "verity" type = "root-verity">
<#include "partition.ftli">
