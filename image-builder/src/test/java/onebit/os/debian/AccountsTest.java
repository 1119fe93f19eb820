package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.junit.jupiter.api.Test;

class AccountsTest {
    private static Tree stable(String passwd, String group, Map<String, Integer> pinned) throws IOException {
        var acl =
                new TreeMap<>(Map.of("system.posix_acl_access", "02000000" + "0200060064000000" + "08000400e7030000"));
        var tree = Tree.builder()
                .file("/etc/passwd", "root:x:0:0::/root:/bin/sh\n" + passwd)
                .file("/etc/group", "root:x:0:\nusers:x:100:\n" + group)
                .put("/var/lib/data", new Node.Folder(Meta.of(0750, 100, 999).withXattrs(acl)));
        return Accounts.withStableIds(tree.build(), pinned);
    }

    @Test
    void anIdDoesNotDependOnWhatWasInstalledBefore() throws IOException {
        var alone = stable("zzz:x:100:999::/:/bin/false\n", "zzz:x:999:\n", Map.of());
        var second = stable(
                "aaa:x:100:999::/:/bin/false\nzzz:x:101:998::/:/bin/false\n", "aaa:x:999:\nzzz:x:998:\n", Map.of());
        assertThat(Accounts.users(second).ids())
                .containsAllEntriesOf(Accounts.users(alone).ids());
        assertThat(Accounts.groups(second).ids())
                .containsAllEntriesOf(Accounts.groups(alone).ids())
                .containsEntry("users", 100);
    }

    @Test
    void theFormulaNeverChanges() {
        // The SHA-256 of "abc" starts with ba7816b.
        assertThat(Accounts.derivedId("abc")).isEqualTo(200 + 0xba7816b % 700);
    }

    @Test
    void filesAndAclsFollowTheirAccounts() throws IOException {
        var tree = stable(
                "web:x:100:999::/:/bin/false\nfixed:x:555:100::/:/bin/false\n",
                "www:x:999:fixed\n",
                Map.of("web", 150, "www", 160));
        assertThat(tree.require("/etc/passwd").text()).contains("web:x:150:160:", "fixed:x:555:100:");
        assertThat(tree.require("/etc/group").text()).contains("www:x:160:fixed\n");
        assertThat(tree.nodes().get("/var/lib/data").meta())
                .isEqualTo(Meta.of(0750, 150, 160)
                        .withXattrs(new TreeMap<>(Map.of(
                                "system.posix_acl_access", "02000000" + "0200060096000000" + "08000400a0000000"))));
    }

    @Test
    void twoAccountsNeverEndUpWithOneId() {
        assertThatThrownBy(() -> stable(
                        "one:x:100:0::/:/bin/false\ntwo:x:101:0::/:/bin/false\n",
                        "",
                        Map.of("one", Accounts.derivedId("two"))))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("one and two");
    }
}
