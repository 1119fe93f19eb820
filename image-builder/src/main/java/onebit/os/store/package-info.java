/** The cache: each stage's result under the hash of its inputs. */
@NullMarked
package onebit.os.store;

import org.jspecify.annotations.NullMarked;
