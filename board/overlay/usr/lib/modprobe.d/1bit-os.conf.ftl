# Without its PHY driver loaded first, r8169 fails to probe and the box has no network.
softdep r8169 pre: realtek

# The default of 2 seconds resets the NPU during long prompts.
options amdxdna tdr_timeout_ms=15000
<#if !hardware.npu>

# The definition has not asked for the NPU.
blacklist amdxdna
</#if>
