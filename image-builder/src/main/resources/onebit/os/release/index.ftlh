<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Releases</title>
<style>
  :root { color-scheme: light dark; font-family: system-ui, sans-serif; }
  th, td { padding: 0.3em 1.5em 0.3em 0; text-align: left; vertical-align: top; }
  time { white-space: nowrap; }
</style>
<h1>Releases</h1>
<table>
  <tr><th>Release</th><th>Date</th><th>Channel</th><th>Changes</th><th>Files</th></tr>
<#list releases as release>
  <tr>
    <td>${release.id}</td>
    <td><time>${release.date}</time></td>
    <td><#list release.channels as name, waiver><div>${name}<#if waiver != "">, without a hardware gate: ${waiver}</#if></div></#list><#if release.withdrawn?has_content>withdrawn from ${release.withdrawn?join(", ")}</#if></td>
    <td><#list release.changes as change><div>${change?cap_first}</div></#list></td>
    <td>
      <a href="${release.id}/${release.id}.raw.zst">disk image</a>,
      <a href="${release.id}/${release.id}.notes.md">notes</a>,
      <a href="${release.id}/${release.id}.cdx.json">SBOM</a>,
      <a href="${release.id}/SHA256SUMS">checksums</a>,
      <a href="${release.id}/SHA256SUMS.gpg">signature</a>
    </td>
  </tr>
</#list>
</table>
</html>
