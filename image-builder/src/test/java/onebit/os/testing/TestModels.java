package onebit.os.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.gguf.GgufWriter;
import onebit.os.gguf.ProbeModel;
import onebit.os.tree.HostFolder;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.StringUtils;

/** Variants of the probe model. */
public final class TestModels {
    private TestModels() {}

    /** The probe, but for one letter that it says as a capital: so an answer shows which model gave it. */
    public static byte[] shouting(char letter) {
        var lower = "<0x%02X>".formatted((int) letter);
        var upper = "<0x%02X>".formatted((int) Character.toUpperCase(letter));
        return StringUtils.replaceEach(
                        new String(ProbeModel.gguf(), ISO_8859_1),
                        new String[] {lower, upper},
                        new String[] {upper, lower})
                .getBytes(ISO_8859_1);
    }

    /** With another value for one of the 32-bit numbers at the start of its header. */
    public static byte[] withNumber(byte[] model, String key, int value) {
        int at = new String(model, 0, 4096, ISO_8859_1).indexOf(key);
        assertThat(at).as(key).isPositive();
        return Io.littleEndian(model.clone())
                .putInt(at + key.length() + Integer.BYTES, value)
                .array();
    }

    /** Writes STEM-00001-of-00002.gguf with all the tensors, and a second part with none. */
    public static List<Path> split(byte[] model, Path folder, String stem) throws IOException {
        int tensors = (int) Io.littleEndian(model).getLong(8);
        Files.createDirectories(folder);
        return List.of(
                Files.write(folder.resolve(stem + "-00001-of-00002.gguf"), withSplitKeys(model, 0, tensors)),
                Files.write(
                        folder.resolve(stem + "-00002-of-00002.gguf"),
                        withSplitKeys(new GgufWriter().toBytes(), 1, tensors)));
    }

    // The added keys take 128 bytes, so the tensors stay aligned.
    private static byte[] withSplitKeys(byte[] gguf, int number, int tensors) {
        var file = Io.littleEndian(gguf.length + 128).put(gguf, 0, 24);
        file.putLong(16, file.getLong(16) + 4);
        key(file, "split.no", 2).putShort((short) number);
        key(file, "split.count", 2).putShort((short) 2);
        key(file, "split.tensors.count", 5).putInt(tensors);
        key(file, "x".repeat(24 + 128 - file.position() - 13), 0).put((byte) 0);
        return file.put(gguf, 24, gguf.length - 24).array();
    }

    private static ByteBuffer key(ByteBuffer file, String name, int type) {
        return file.putLong(name.length()).put(name.getBytes(UTF_8)).putInt(type);
    }

    /**
     * Writes what Hugging Face's API says of a repository, and the files under their commit. As the hub's caches do, it
     * gives no sizes or hashes in the model's own record.
     */
    public static void publishOnHub(Path hub, String repository, Path folder) throws IOException {
        var commit = gitLike(repository);
        var siblings = new ArrayList<Object>();
        var tree = new LinkedHashSet<Object>();
        HostFolder.read(folder).files().forEach((absolute, content) -> {
            var path = absolute.substring(1);
            siblings.add(Map.of("rfilename", path));
            if (path.contains("/")) {
                var parent = StringUtils.substringBeforeLast(path, "/");
                tree.add(Map.of("type", "directory", "oid", gitLike(parent), "size", 0, "path", parent));
            }
            var entry = new HashMap<String, Object>(
                    Map.of("type", "file", "oid", gitLike(path), "size", content.size(), "path", path));
            if (path.endsWith(".gguf")) {
                entry.put("lfs", Map.of("oid", content.sha256().hex(), "size", content.size(), "pointerSize", 134));
            }
            tree.add(entry);
        });
        FileUtils.copyDirectory(
                folder.toFile(), hub.resolve(repository + "/resolve/" + commit).toFile());
        var api = hub.resolve("api/models/" + repository);
        Shared.write(api.resolve(FileServer.INDEX), Json.pretty(Map.of("sha", commit, "siblings", siblings)));
        Shared.write(api.resolve("tree/" + commit), Json.pretty(tree));
    }

    private static String gitLike(String name) {
        return Sha256.of(name.getBytes(UTF_8)).hex().substring(0, 40);
    }
}
