<#assign part = "root" type = "root">
<#include "partition.ftli">
