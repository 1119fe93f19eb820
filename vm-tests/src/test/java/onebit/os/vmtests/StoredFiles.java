package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.Json;
import onebit.os.vm.Vm;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;

/** What a box stores, as JSON by path. Models and private keys are only named, so that it can be committed. */
final class StoredFiles {
    private StoredFiles() {}

    static String of(Vm vm) throws IOException {
        var archive = vm.shell("cd / && tar -c var/lib/1bit var/lib/iwd/*.psk | base64");
        var files = new TreeMap<String, Map<String, String>>();
        try (var tar = new TarArchiveInputStream(
                new ByteArrayInputStream(Base64.getMimeDecoder().decode(archive)))) {
            for (TarArchiveEntry entry; (entry = tar.getNextEntry()) != null; ) {
                var file = new LinkedHashMap<>(Map.of("mode", "%o".formatted(entry.getMode())));
                if (entry.isSymbolicLink()) {
                    file.put("link", entry.getLinkName());
                } else if (entry.getName().endsWith(".gguf")) {
                    file.put("standIn", "model");
                } else if (entry.getName().matches(".*/(host-key|tls-key|tls-certificate)")) {
                    file.put("standIn", StringUtils.substringAfterLast(entry.getName(), '/'));
                } else if (!entry.isDirectory()) {
                    file.put("text", IOUtils.toString(tar, UTF_8));
                }
                files.put("/" + entry.getName(), file);
            }
        }
        return Json.pretty(files);
    }
}
