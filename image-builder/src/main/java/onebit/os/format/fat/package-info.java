/** FAT32, for the EFI system partition. */
@NullMarked
package onebit.os.format.fat;

import org.jspecify.annotations.NullMarked;
