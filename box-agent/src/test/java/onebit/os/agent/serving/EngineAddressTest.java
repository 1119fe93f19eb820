package onebit.os.agent.serving;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.util.Set;
import org.apache.lucene.tests.mockfile.FilterFileSystemProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EngineAddressTest {
    @Test
    void aFolderThatSystemdHasNotHandedOverYetHoldsNoAddress(@TempDir Path root) throws IOException {
        var folder = Files.createDirectories(root.resolve("run/1bit-engines/first"));
        Files.writeString(folder.resolve("host"), "127.64.0.9\n");
        // The tests may run as root, whom no mode keeps out.
        var closed = new FilterFileSystemProvider("closed://", root.getFileSystem()) {
            @Override
            public SeekableByteChannel newByteChannel(
                    Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
                throw new AccessDeniedException(path.toString());
            }
        };

        assertThat(EngineAddress.of(closed.wrapPath(root), "first")).isEmpty();
        assertThat(EngineAddress.of(root, "first"))
                .contains(new InetSocketAddress(InetAddress.ofLiteral("127.64.0.9"), 8001));
    }
}
