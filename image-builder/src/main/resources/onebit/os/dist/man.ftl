<#-- \& keeps a line that starts with a dot from being a request. -->
<#function roff text><#return "\\&" + text?replace("\\", "\\e")?replace("-", "\\-")></#function>
.TH ${name?upper_case} 1 "" "1bit OS ${version}"
.nh
.ad l
.SH NAME
${roff(name)} \- ${roff(summary)}
.SH SYNOPSIS
${roff(synopsis)}
<#list commands>
.SH COMMANDS
<#items as command, description>
.TP
.BR ${roff(command)} (1)
${roff(description)}
</#items>
</#list>
.SH OPTIONS
<#list arguments as label, description>
.TP
\fB${roff(label)}\fR
${roff(description)}
</#list>
.SH EXIT STATUS
<#list statuses as status, meaning>
.TP
.B ${status}
${roff(meaning)}
</#list>
.SH SEE ALSO
The manual is in /usr/share/doc/1bit\-os/manual, or in the tarball's docs folder.
