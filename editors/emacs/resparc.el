;;; resparc.el --- Modes and Eglot set-up for resparc  -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "30.1"))
;; SPDX-License-Identifier: MIT OR Apache-2.0

;;; Commentary:

;; Major modes for `.rtl' and `.ll' files.  In either, or in LLVM's own
;; `llvm-mode', \\[eglot] starts `resparc lsp'.  In C and C++,
;; \\[resparc-eglot] does.

;;; Code:

(require 'eglot)

(defun resparc--words (words)
  "Return a regexp for any of the space-separated WORDS."
  (regexp-opt (split-string words) 'symbols))

;;;###autoload
(define-derived-mode resparc-rtl-mode prog-mode "RTL"
  "Major mode for resparc's register-transfer language."
  (modify-syntax-entry ?/ ". 12")
  (modify-syntax-entry ?\n ">")
  (modify-syntax-entry ?' "\"")
  (modify-syntax-entry ?. "_")
  (dolist (sign (string-to-list "+-*%&|<>="))
    (modify-syntax-entry sign "."))
  (setq-local comment-start "// ")
  (setq-local
   font-lock-defaults
   `((("@[[:alnum:]_.$]+" . 'font-lock-preprocessor-face)
      ("^\\s-*\\([[:alnum:]_.$]+\\):\\s-*\\(?:$\\|@\\|//\\)" 1 'font-lock-constant-face)
      ("\\_<\\(?:fn\\|operator\\|call\\) +\\([[:alnum:]_.$]+\\)" 1 'font-lock-function-name-face)
      ("\\_<\\(?:[if][0-9]+\\(?:x[0-9]+\\)?\\|word\\|[if]cc[0-9]+\\)\\_>" . 'font-lock-type-face)
      ,(resparc--words "fn operator data region cell slot export extern const as asm break by call
                        continue else false goto if in return switch true undefined unreachable
                        unwind while")))))

;;;###autoload
(define-derived-mode resparc-llvm-mode prog-mode "LLVM"
  "Major mode for LLVM IR."
  (modify-syntax-entry ?\; "<")
  (modify-syntax-entry ?\n ">")
  (modify-syntax-entry ?. "_")
  (modify-syntax-entry ?\\ ".")
  (setq-local comment-start "; ")
  (setq-local
   font-lock-defaults
   `((("%[-[:alnum:]_.$]+" . 'font-lock-variable-name-face)
      ("@[-[:alnum:]_.$]+" . 'font-lock-function-name-face)
      ("^[-[:alnum:]_.$]+:" . 'font-lock-constant-face)
      ("\\_<i[0-9]+\\_>" . 'font-lock-type-face)
      (,(resparc--words "void half float double fp128 ptr label") . 'font-lock-type-face)
      ;; The first word of an item or an instruction.
      ("\\(?:^\\s-*\\|= \\)\\(\\(?:tail \\)?[a-z_]+\\)\\_>" 1 'font-lock-keyword-face)))))

;;;###autoload
(add-to-list 'auto-mode-alist '("\\.rtl\\'" . resparc-rtl-mode))
;; Last in the list, so that LLVM's own mode wins where it is installed.
;;;###autoload
(add-to-list 'auto-mode-alist '("\\.ll\\'" . resparc-llvm-mode) t)

(add-to-list 'eglot-server-programs
             '(((resparc-rtl-mode :language-id "resparc-rtl")
                (resparc-llvm-mode :language-id "llvm")
                (llvm-mode :language-id "llvm"))
               "resparc" "lsp"))

;;;###autoload
(defun resparc-eglot ()
  "Start `resparc lsp' for this project's C or C++ buffers.
Eglot gives a buffer one server, so this one takes the place of clangd."
  (interactive)
  (let ((eglot-server-programs
         '((((c-mode :language-id "c") (c-ts-mode :language-id "c")
             (c++-mode :language-id "cpp") (c++-ts-mode :language-id "cpp"))
            "resparc" "lsp"))))
    (call-interactively #'eglot)))

(provide 'resparc)
;;; resparc.el ends here
