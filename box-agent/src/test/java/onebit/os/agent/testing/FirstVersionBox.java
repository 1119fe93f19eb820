package onebit.os.agent.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Lazy;
import onebit.os.crypto.Certificates;
import onebit.os.gguf.ProbeModel;

/**
 * The data partition of a box that ran the first version, as that image wrote it: FieldBoxTest captures the file, and
 * checks it against the real image. Its updater has just installed version 2027.02.
 */
public final class FirstVersionBox {
    public static final String API_KEY = "the-owners-key-1234";

    /** Made anew for each run, so that no private key is committed. */
    public static final Lazy<Certificates.Pair> TLS = new Lazy<>(() -> Certificates.selfSigned("localhost"));

    private FirstVersionBox() {}

    /** As {@link #fill}, with the ESP too: the next boot is the trial of 2027.02. */
    public static List<String> beforeTrial(TestBox box) throws IOException {
        box.loader.install("2027.01", "");
        box.loader.install("2027.02", "+2-0");
        return fill(box);
    }

    /** Fills the data partition of a box that is off. Returns the paths of its files. */
    public static List<String> fill(TestBox box) throws IOException {
        // Part of the image, which a setting names.
        box.write("/usr/share/zoneinfo/Europe/Berlin", "TZif");
        var files = Json.MAPPER.readTree(Io.resource(FirstVersionBox.class, "first-version-box.json"));
        for (var entry : files.properties()) {
            var path = box.path(entry.getKey());
            var file = entry.getValue();
            Files.createDirectories(entry.getKey().endsWith("/") ? path : path.getParent());
            if (file.has("link")) {
                Files.createSymbolicLink(path, Path.of(file.get("link").asString()));
                continue;
            } else if (file.has("text")) {
                Files.writeString(path, file.get("text").asString());
            } else if (file.has("standIn")) {
                Files.write(path, standIn(file.get("standIn").asString()));
            }
            Files.setAttribute(
                    path, "unix:mode", Integer.parseInt(file.get("mode").asString(), 8));
        }
        return files.propertyNames().stream()
                .filter(name -> !name.endsWith("/"))
                .toList();
    }

    private static byte[] standIn(String kind) throws IOException {
        return switch (kind) {
            case "model" -> ProbeModel.gguf();
            case "tls-certificate" -> TLS.get().certificate().getBytes(UTF_8);
            // sshd reads a key in this form too.
            case "tls-key", "host-key" -> TLS.get().key().getBytes(UTF_8);
            default -> throw new IllegalArgumentException(kind);
        };
    }
}
