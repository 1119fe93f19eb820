package onebit.os.agent.testing;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.CopyOption;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.tests.mockfile.FilterFileChannel;
import org.apache.lucene.tests.mockfile.FilterFileStore;
import org.apache.lucene.tests.mockfile.FilterFileSystemProvider;

/**
 * A folder of the host in which every change is a step of {@link Power}. As on ext4, names change in order, and what
 * was written to a file is lost in a power cut unless the file was flushed.
 */
public final class CrashFileSystem extends FilterFileSystemProvider {
    private final Path folder;
    private final Power power;
    private final Map<Object, byte[]> flushedByInode = new ConcurrentHashMap<>();

    /** What the data partition says is free while it is not full. */
    public volatile long freeSpace = 100L << 30;

    CrashFileSystem(Path folder, Power power) {
        super("crash://", folder.getFileSystem());
        this.folder = folder;
        this.power = power;
    }

    void loseWhatWasNotFlushed() throws IOException {
        try (var files = Files.walk(folder)) {
            for (var file : files.filter(path -> Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS))
                    .toList()) {
                var flushed = flushedByInode.get(inode(file));
                if (flushed != null) {
                    Files.write(file, flushed);
                }
            }
        }
        flushedByInode.clear();
    }

    private static Object inode(Path real) throws IOException {
        return Files.readAttributes(real, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                .fileKey();
    }

    private String name(Path path) {
        return "/" + folder.relativize(toDelegate(path));
    }

    private void needsRoom(String verb, Path path) throws IOException {
        if (name(path).startsWith("/var/")) {
            power.write(verb + " " + name(path));
        } else {
            power.step(verb + " " + name(path));
        }
    }

    // The host gives a deleted file's inode to the next new one.
    private void forget(Path path) throws IOException {
        var real = toDelegate(path);
        if (Files.isRegularFile(real, LinkOption.NOFOLLOW_LINKS)
                && Files.getAttribute(real, "unix:nlink").equals(1)) {
            flushedByInode.remove(inode(real));
        }
    }

    @Override
    public void createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
        if (!Files.exists(toDelegate(path))) {
            needsRoom("mkdir", path);
        }
        super.createDirectory(path, attributes);
    }

    @Override
    public void createSymbolicLink(Path link, Path target, FileAttribute<?>... attributes) throws IOException {
        needsRoom("symlink", link);
        super.createSymbolicLink(link, target, attributes);
    }

    @Override
    public void createLink(Path link, Path existing) throws IOException {
        needsRoom("link", link);
        super.createLink(link, existing);
    }

    @Override
    public Path readSymbolicLink(Path link) throws IOException {
        return wrapPath(Files.readSymbolicLink(toDelegate(link)));
    }

    @Override
    public void delete(Path path) throws IOException {
        if (!deleteIfExists(path)) {
            throw new NoSuchFileException(path.toString());
        }
    }

    @Override
    public boolean deleteIfExists(Path path) throws IOException {
        if (Files.exists(toDelegate(path), LinkOption.NOFOLLOW_LINKS)) {
            power.step("delete " + name(path));
            forget(path);
        }
        return super.deleteIfExists(path);
    }

    @Override
    public void move(Path source, Path target, CopyOption... options) throws IOException {
        power.step("rename to " + name(target));
        forget(target);
        super.move(source, target, options);
    }

    @Override
    public void copy(Path source, Path target, CopyOption... options) throws IOException {
        if (List.of(options).contains(StandardCopyOption.REPLACE_EXISTING)) {
            deleteIfExists(target);
        }
        needsRoom("copy to", target);
        super.copy(source, target, options);
        flushedByInode.put(inode(toDelegate(target)), new byte[0]);
    }

    @Override
    public FileStore getFileStore(Path path) throws IOException {
        return new FilterFileStore(super.getFileStore(path), getScheme()) {
            @Override
            public long getUsableSpace() {
                return power.isFull() ? 0 : freeSpace;
            }
        };
    }

    @Override
    public OutputStream newOutputStream(Path path, OpenOption... options) throws IOException {
        var all = new HashSet<>(
                options.length > 0
                        ? List.of(options)
                        : List.<OpenOption>of(StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING));
        all.add(StandardOpenOption.WRITE);
        return Channels.newOutputStream(newFileChannel(path, all));
    }

    @Override
    public SeekableByteChannel newByteChannel(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return newFileChannel(path, options, attributes);
    }

    @Override
    public FileChannel newFileChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        var real = toDelegate(path);
        boolean writes = options.contains(StandardOpenOption.WRITE) || options.contains(StandardOpenOption.APPEND);
        boolean existed = Files.exists(real);
        if (writes && existed) {
            power.step("open " + name(path));
            flushedByInode.putIfAbsent(inode(real), Files.readAllBytes(real));
        } else if (writes) {
            needsRoom("create", path);
        }
        var channel = super.newFileChannel(path, options, attributes);
        if (writes && !existed) {
            flushedByInode.put(inode(real), new byte[0]);
        }
        return counted(channel, path);
    }

    private FileChannel counted(FileChannel channel, Path path) {
        return new FilterFileChannel(channel) {
            @Override
            public int write(ByteBuffer bytes) throws IOException {
                needsRoom("write", path);
                return super.write(bytes);
            }

            @Override
            public int write(ByteBuffer bytes, long position) throws IOException {
                needsRoom("write", path);
                return super.write(bytes, position);
            }

            @Override
            public void force(boolean metadata) throws IOException {
                power.step("flush " + name(path));
                flushedByInode.remove(inode(toDelegate(path)));
            }
        };
    }
}
