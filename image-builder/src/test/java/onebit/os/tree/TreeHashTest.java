package onebit.os.tree;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class TreeHashTest {
    @Test
    void isTheHashThatEngineLocksHaveStored() {
        var meta = Meta.PROGRAM.withXattrs(new TreeMap<>(Map.of("user.a", "00", "user.b", "ff")));
        var tree = Tree.builder()
                .put("/bin/tool", new Node.File(meta, Content.of("text"), "group"))
                .symlink("/bin/link", "tool")
                .put("/null", new Node.Special(Meta.of(0666, 1, 2), Node.CHARACTER_DEVICE, 1, 3))
                .build();

        assertThat(tree.hash().hex()).isEqualTo("ad9254ec7c7607cb8712af11a1049477bba9b9bedebef23725e97ed17f51e49f");
    }
}
