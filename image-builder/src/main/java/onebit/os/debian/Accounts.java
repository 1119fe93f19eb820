package onebit.os.debian;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/**
 * The users or the groups of a tree. Debian numbers system accounts in the order of installing, so adding a package
 * could move an id, and with it the owner of a box's data. Here each gets an id that depends on its name alone.
 */
public final class Accounts {
    private static final int FIRST_SYSTEM_ID = 100;
    private static final int LAST_SYSTEM_ID = 999;
    private static final int FIRST_DERIVED_ID = 200;
    private static final int DERIVED_IDS = 700;
    private static final int ACL_USER = 0x02;
    private static final int ACL_GROUP = 0x08;

    private final List<String[]> rows;

    private Accounts(Tree tree, String file) throws IOException {
        rows = tree.require(file)
                .text()
                .lines()
                .map(line -> line.split(":", -1))
                .filter(row -> row.length > 2)
                .toList();
    }

    public static Accounts users(Tree tree) throws IOException {
        return new Accounts(tree, "/etc/passwd");
    }

    public static Accounts groups(Tree tree) throws IOException {
        return new Accounts(tree, "/etc/group");
    }

    public SortedMap<String, Integer> ids() {
        var ids = new TreeMap<String, Integer>();
        rows.forEach(row -> ids.put(row[0], Integer.parseInt(row[2])));
        return ids;
    }

    /** A row of /etc/passwd. */
    public record User(String name, int uid, int gid, String home) {}

    public List<User> asUsers() {
        return rows.stream()
                .map(row -> new User(row[0], Integer.parseInt(row[2]), Integer.parseInt(row[3]), TreePath.of(row[5])))
                .toList();
    }

    static Tree withStableIds(Tree tree, Map<String, Integer> pinned) throws IOException {
        var users = users(tree);
        var groups = groups(tree);
        var automatic = automaticIds(users, groups);
        var uids = users.moves(automatic, pinned);
        var gids = groups.moves(automatic, pinned);
        var passwd = Content.of(users.text(Map.of(2, uids, 3, gids)));
        var group = Content.of(groups.text(Map.of(2, gids)));
        return tree.edit()
                .replaceAll((path, node) -> switch (path) {
                    case "/etc/passwd" -> new Node.File(node.meta(), passwd);
                    case "/etc/group" -> new Node.File(node.meta(), group);
                    default -> node.withMeta(moved(node.meta(), uids, gids));
                })
                .build();
    }

    // adduser counts up from 100, useradd and sysusers down from 999. An id past the first gap was chosen explicitly.
    private static Set<Integer> automaticIds(Accounts users, Accounts groups) {
        var used = new HashSet<>(users.ids().values());
        used.addAll(groups.ids().values());
        return IntStream.concat(
                        IntStream.iterate(FIRST_SYSTEM_ID, used::contains, id -> id + 1),
                        IntStream.iterate(LAST_SYSTEM_ID, used::contains, id -> id - 1))
                .boxed()
                .collect(Collectors.toSet());
    }

    /** From old id to new. */
    private Map<Integer, Integer> moves(Set<Integer> automatic, Map<String, Integer> pinned) {
        var moves = new HashMap<Integer, Integer>();
        var holders = new HashMap<Integer, String>();
        ids().forEach((name, id) -> {
            // The group "users" has id 100 on every Debian system and belongs to no package, so it keeps its id.
            int wanted =
                    pinned.getOrDefault(name, automatic.contains(id) && !name.equals("users") ? derivedId(name) : id);
            var holder = holders.put(wanted, name);
            if (holder != null && !id.equals(ids().get(holder))) {
                throw new BadInput(
                        "the accounts %s and %s would both get the id %d".formatted(holder, name, wanted),
                        "give the newer one a free id from 101 to 199 under [ids] in the definition");
            }
            moves.put(id, wanted);
        });
        return moves;
    }

    /** Existing boxes have files owned by these ids, so this formula must never change. */
    static int derivedId(String name) {
        return FIRST_DERIVED_ID
                + Integer.parseInt(Sha256.of(name.getBytes(UTF_8)).hex().substring(0, 7), 16) % DERIVED_IDS;
    }

    private String text(Map<Integer, Map<Integer, Integer>> movesByColumn) {
        var text = new StringBuilder();
        for (var row : rows) {
            var changed = row.clone();
            movesByColumn.forEach(
                    (column, moves) -> changed[column] = Integer.toString(moved(Integer.parseInt(row[column]), moves)));
            text.append(String.join(":", changed)).append('\n');
        }
        return text.toString();
    }

    private static int moved(int id, Map<Integer, Integer> moves) {
        return moves.getOrDefault(id, id);
    }

    private static Meta moved(Meta meta, Map<Integer, Integer> uids, Map<Integer, Integer> gids) {
        var xattrs = new TreeMap<>(meta.xattrs());
        xattrs.replaceAll((name, value) -> name.startsWith("system.posix_acl_") ? movedAcl(value, uids, gids) : value);
        return meta.withOwner(moved(meta.uid(), uids), moved(meta.gid(), gids)).withXattrs(xattrs);
    }

    // After a 4-byte version, each entry is a tag, the permissions and an id.
    private static String movedAcl(String hex, Map<Integer, Integer> uids, Map<Integer, Integer> gids) {
        var acl = Io.littleEndian(HexFormat.of().parseHex(hex));
        for (int at = 4; at + 8 <= acl.limit(); at += 8) {
            int tag = acl.getShort(at);
            if (tag == ACL_USER || tag == ACL_GROUP) {
                acl.putInt(at + 4, moved(acl.getInt(at + 4), tag == ACL_USER ? uids : gids));
            }
        }
        return HexFormat.of().formatHex(acl.array());
    }
}
