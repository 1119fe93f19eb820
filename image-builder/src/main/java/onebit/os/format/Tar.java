package onebit.os.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.io.function.IOBiConsumer;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.input.NullInputStream;
import org.apache.commons.io.output.CountingOutputStream;

/** Trees to and from tar archives. */
public final class Tar {
    public static final int MAX_ENTRIES = 2_000_000;

    private Tar() {}

    /** An entry's user and group by name. Where it knows those names, dpkg prefers them to the numbers. */
    public record Owner(String user, String group) {
        public static final Owner ROOT = new Owner("root", "root");
    }

    /** A tree, with the owners of those entries that are not root's. */
    public record Archive(Tree tree, Map<String, Owner> owners) {}

    /**
     * Reads to the archive's end, handing each file's bytes to {@code keep}. No entry's name is used as a host path.
     */
    public static Archive read(InputStream in, IOFunction<InputStream, Content> keep) throws IOException {
        var tar = new TarArchiveInputStream(in, UTF_8.name());
        var tree = Tree.builder();
        var owners = new TreeMap<String, Owner>();
        int count = 0;
        for (TarArchiveEntry entry; (entry = tar.getNextEntry()) != null; ) {
            Malformed.unless(entry.isCheckSumOK(), "a tar header is damaged");
            Malformed.unless(++count <= MAX_ENTRIES, "it has more than " + MAX_ENTRIES + " entries");
            var path = TreePath.of(entry.getName());
            Malformed.unless(entry.isDirectory() || !path.equals(TreePath.ROOT), "its top folder is not a folder");
            tree.put(path, entry.isLink() ? linkTo(TreePath.of(entry.getLinkName()), tree) : node(entry, tar, keep));
            var owner = new Owner(entry.getUserName(), entry.getGroupName());
            if (!owner.equals(Owner.ROOT)) {
                owners.put(path, owner);
            }
        }
        return new Archive(tree.build(), owners);
    }

    /** GNU format, since dpkg reads no PAX headers. Extended attributes are left out. Leaves the stream open. */
    public static void write(Archive archive, Instant date, OutputStream out) throws IOException {
        write(archive, date, out, "./", Content::copyTo);
    }

    /**
     * Writes a tarball for people to unpack. It has no entry for "./", which would change the mode of their current
     * folder.
     */
    public static void writeTarball(Tree tree, Instant date, OutputStream out) throws IOException {
        write(new Archive(tree, Map.of()), date, out, "", Content::copyTo);
    }

    /** How many bytes {@link #write} gives, found without reading any file. */
    public static long sizeOf(Archive archive) throws IOException {
        var counter = new CountingOutputStream(OutputStream.nullOutputStream());
        write(
                archive,
                Instant.EPOCH,
                counter,
                "./",
                (content, tar) -> Io.copy(new NullInputStream(content.size()), tar));
        return counter.getByteCount();
    }

    private static void write(
            Archive archive, Instant date, OutputStream out, String prefix, IOBiConsumer<Content, OutputStream> copier)
            throws IOException {
        var firstPaths = new HashMap<Node, String>();
        var tar = new TarArchiveOutputStream(out, UTF_8.name());
        tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
        tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
        for (var item :
                archive.tree().nodes().tailMap(TreePath.ROOT, !prefix.isEmpty()).entrySet()) {
            var node = item.getValue();
            var entry = entry(prefix + item.getKey().substring(1), node, firstPaths);
            var owner = archive.owners().getOrDefault(item.getKey(), Owner.ROOT);
            entry.setMode(node.meta().mode());
            entry.setIds(node.meta().uid(), node.meta().gid());
            entry.setNames(owner.user(), owner.group());
            entry.setModTime(FileTime.from(date));
            tar.putArchiveEntry(entry);
            if (node instanceof Node.File file && !entry.isLink()) {
                copier.accept(file.content(), tar);
            }
            tar.closeArchiveEntry();
        }
        tar.finish();
        out.flush();
    }

    private static Node linkTo(String target, Tree.Builder tree) throws Malformed {
        var node = tree.get(target)
                .filter(found -> !(found instanceof Node.Folder))
                .orElseThrow(
                        () -> new Malformed("a hard link leads to %s, which is not a file in it".formatted(target)));
        if (node instanceof Node.File file && file.linkGroup().isEmpty()) {
            node = new Node.File(file.meta(), file.content(), target);
            tree.put(target, node);
        }
        return node;
    }

    private static Node node(TarArchiveEntry entry, InputStream data, IOFunction<InputStream, Content> keep)
            throws IOException {
        var meta = Meta.of(entry.getMode() & 07777, (int) entry.getLongUserId(), (int) entry.getLongGroupId());
        return switch (entry.getLinkFlag()) {
            case TarConstants.LF_SYMLINK -> new Node.Symlink(meta.withMode(0777), entry.getLinkName());
            case TarConstants.LF_FIFO -> new Node.Special(meta, Node.PIPE, 0, 0);
            case TarConstants.LF_CHR ->
                new Node.Special(meta, Node.CHARACTER_DEVICE, entry.getDevMajor(), entry.getDevMinor());
            case TarConstants.LF_BLK ->
                new Node.Special(meta, Node.BLOCK_DEVICE, entry.getDevMajor(), entry.getDevMinor());
            default -> entry.isDirectory() ? new Node.Folder(meta) : new Node.File(meta, keep.apply(data));
        };
    }

    private static TarArchiveEntry entry(String name, Node node, Map<Node, String> firstPaths) {
        return switch (node) {
            case Node.Folder _ -> new TarArchiveEntry(name.endsWith("/") ? name : name + "/", TarConstants.LF_DIR);
            case Node.Symlink link -> link(name, TarConstants.LF_SYMLINK, link.target());
            case Node.File file -> {
                var first = file.linkGroup().isEmpty() ? null : firstPaths.putIfAbsent(file, name);
                if (first != null) {
                    yield link(name, TarConstants.LF_LINK, first);
                }
                var entry = new TarArchiveEntry(name);
                entry.setSize(file.content().size());
                yield entry;
            }
            case Node.Special special -> {
                var entry = new TarArchiveEntry(
                        name,
                        switch (special.type()) {
                            case Node.CHARACTER_DEVICE -> TarConstants.LF_CHR;
                            case Node.BLOCK_DEVICE -> TarConstants.LF_BLK;
                            default -> TarConstants.LF_FIFO;
                        });
                entry.setDevMajor(special.major());
                entry.setDevMinor(special.minor());
                yield entry;
            }
        };
    }

    private static TarArchiveEntry link(String name, byte kind, String target) {
        var entry = new TarArchiveEntry(name, kind);
        entry.setLinkName(target);
        return entry;
    }
}
